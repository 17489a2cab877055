"""Takes the field's words for two models. Only Python's names change: tables and columns stay."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("simulation", "0001_initial")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.AlterModelTable("Entrant", "simulation_entrant"),
                migrations.RenameModel("Entrant", "Target"),
                migrations.AlterModelTable("Sighting", "simulation_sighting"),
                migrations.RenameModel("Sighting", "VignetteExposure"),
                migrations.RemoveConstraint("Conversation", "one_conversation"),
                migrations.RenameField("Conversation", "entrant", "target"),
                migrations.AlterField(
                    "Conversation",
                    "target",
                    models.ForeignKey(
                        "simulation.target",
                        models.CASCADE,
                        db_column="entrant_id",
                        related_name="conversations",
                    ),
                ),
                migrations.AddConstraint(
                    "Conversation",
                    models.UniqueConstraint(fields=("target", "member", "repeat"), name="one_conversation"),
                ),
                migrations.AlterField(
                    "Target",
                    "configuration",
                    models.OneToOneField("transcripts.configuration", models.PROTECT, related_name="target"),
                ),
                migrations.AlterField(
                    "VignetteExposure",
                    "vignette",
                    models.ForeignKey("transcripts.vignette", models.PROTECT, related_name="exposures"),
                ),
            ]
        )
    ]
