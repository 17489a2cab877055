"""Only Python's name changes: the column stays."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("runs", "0004_lease_without_run")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.RenameField("endpoint", "pace", "rate_limit"),
                migrations.AlterField(
                    "endpoint",
                    "rate_limit",
                    models.JSONField(
                        db_column="pace", default=dict, help_text="What the workers have learned of it."
                    ),
                ),
            ]
        )
    ]
