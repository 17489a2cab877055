from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("studies", "0007_hidden_studies"),
        ("transcripts", "0007_inherited_index"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="transcript",
            index=models.Index(
                condition=models.Q(("erased_at", None), _negated=True),
                fields=["study"],
                name="transcripts_erased",
            ),
        ),
    ]
