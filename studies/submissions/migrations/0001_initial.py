import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Submission",
            fields=[
                (
                    "digest",
                    models.CharField(
                        help_text="Of the key.", max_length=64, primary_key=True, serialize=False
                    ),
                ),
                (
                    "encrypted",
                    models.TextField(blank=True, help_text="Empty while the form is being acted on."),
                ),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
    ]
