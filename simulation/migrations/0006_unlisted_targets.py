from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("simulation", "0005_language"),
    ]

    operations = [
        migrations.AddField(
            model_name="target",
            name="unlisted",
            field=models.BooleanField(
                db_default=False, default=False, help_text="Its next transcripts will be."
            ),
        ),
    ]
