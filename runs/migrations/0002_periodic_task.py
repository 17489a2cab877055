"""Names the schedule for what it is. Only Python's names change: tables and columns stay."""

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("runs", "0001_initial")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.AlterModelTable("Chore", "runs_chore"),
                migrations.RenameModel("Chore", "PeriodicTask"),
            ]
        )
    ]
