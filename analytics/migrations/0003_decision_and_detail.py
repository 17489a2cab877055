"""Keeps the word verdict for a judge's answers. Only Python's names change: tables and columns stay."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("analytics", "0002_freeze_results")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.AlterModelTable("Workings", "analytics_workings"),
                migrations.RenameModel("Workings", "CalibrationDetail"),
                migrations.AlterField(
                    "CalibrationDetail",
                    "calibration",
                    models.OneToOneField(
                        "analytics.calibration",
                        models.PROTECT,
                        primary_key=True,
                        related_name="detail",
                        serialize=False,
                    ),
                ),
                migrations.RenameField("Calibration", "verdict", "decision"),
                migrations.AlterField(
                    "Calibration", "decision", models.CharField(db_column="verdict", max_length=20)
                ),
                migrations.AlterField(
                    "Calibration",
                    "inputs",
                    models.JSONField(
                        help_text="Hashes of all that the result depends on. It is out of date once one changes."
                    ),
                ),
            ]
        )
    ]
