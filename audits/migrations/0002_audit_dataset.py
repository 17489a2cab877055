from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("audits", "0001_initial")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.RenameField("audit", "materials", "dataset"),
                migrations.AlterField(
                    "audit",
                    "dataset",
                    models.JSONField(
                        db_column="materials",
                        default=list,
                        help_text="The instances or scenarios that its cases point into.",
                    ),
                ),
                migrations.AlterField(
                    "audit", "hash", models.CharField(help_text="Of its settings and dataset.", max_length=64)
                ),
                migrations.AlterField(
                    "audit",
                    "result",
                    models.JSONField(help_text="From when the run last finished.", null=True),
                ),
            ]
        )
    ]
