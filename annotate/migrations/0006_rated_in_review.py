from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("annotate", "0005_reviews")]

    operations = [
        migrations.AddField(
            model_name="assignment",
            name="rated_in_review",
            field=models.BooleanField(
                db_default=False,
                default=False,
                help_text="Its answers were open to admins before it came to count.",
            ),
        ),
    ]
