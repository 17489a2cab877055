import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("runs", "0003_call_is_split"),
    ]

    operations = [
        migrations.AlterField(
            model_name="lease",
            name="run",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="leases", to="runs.run"
            ),
        ),
    ]
