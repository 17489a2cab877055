import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("judges", "0003_fitted_on"),
    ]

    operations = [
        migrations.CreateModel(
            name="Seat",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("position", models.PositiveSmallIntegerField()),
                ("name", models.CharField(help_text="The member's, when the jury was made.", max_length=100)),
            ],
            options={
                "ordering": ["position"],
            },
        ),
        migrations.RemoveConstraint(
            model_name="verdict",
            name="one_verdict_per_run",
        ),
        migrations.AddField(
            model_name="verdict",
            name="out_of_fold",
            field=models.TextField(
                db_default="",
                default="",
                help_text="Where a jury was fitted on this transcript: its answers when fitted without the cluster.",
            ),
        ),
        migrations.AddConstraint(
            model_name="verdict",
            constraint=models.UniqueConstraint(
                fields=("run", "transcript", "version"), name="one_verdict_per_run"
            ),
        ),
        migrations.AddField(
            model_name="seat",
            name="jury",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="seats", to="judges.judgeversion"
            ),
        ),
        migrations.AddField(
            model_name="seat",
            name="member",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="seats_held",
                to="judges.judgeversion",
            ),
        ),
        migrations.AddConstraint(
            model_name="seat",
            constraint=models.UniqueConstraint(fields=("jury", "position"), name="one_member_per_seat"),
        ),
    ]
