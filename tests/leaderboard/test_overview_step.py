from calibrant.dashboard.steps import steps_of
from leaderboard.publish import publish
from tests.leaderboard.boards import passing_judge


def test_the_studys_overview_gives_the_snapshots_standing(rated_study, command):
    snapshot = publish(rated_study, passing_judge(rated_study))
    step = steps_of(rated_study)[-1]
    assert (step.done, step.status) == (True, f"Snapshot {snapshot.pk} is public, as validated.")
    command("thresholds", "pilot", "--set", "min_kappa_gap=-0.05", "--reason", "Stricter.")
    rated_study.refresh_from_db()
    step = steps_of(rated_study)[-1]
    assert not step.done and step.status.endswith("no longer validated (out of date).")
