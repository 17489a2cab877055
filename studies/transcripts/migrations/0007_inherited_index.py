from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("studies", "0005_archives_and_editions"),
        ("transcripts", "0006_editions_and_given_models"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="transcript",
            index=models.Index(
                condition=models.Q(("adopted_at", None), ("from_edition__isnull", False)),
                fields=["study"],
                name="transcripts_inherited",
            ),
        ),
    ]
