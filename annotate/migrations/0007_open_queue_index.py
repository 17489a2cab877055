from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("annotate", "0006_rated_in_review"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="assignment",
            index=models.Index(
                fields=["study", "transcript", "state", "rater", "round"], name="assignments_held"
            ),
        ),
    ]
