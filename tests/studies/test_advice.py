from studies.advice import Advice, prefixed, worded_for
from studies.errors import InputError

ADVICE = Advice("It is shut.", "Press Open.", command="Add --open.", api="Send `open`.")


def test_each_interface_gets_its_own_remedy_and_plain_text_has_the_pages():
    error = InputError(ADVICE)
    assert worded_for("command", error) == "It is shut. Add --open."
    assert worded_for("api", error) == "It is shut. Send `open`."
    assert worded_for("preview", error) == str(error) == f"{ADVICE}" == "It is shut. Press Open."
    assert worded_for("command", prefixed("Skipped: ", error)) == "Skipped: It is shut. Add --open."
    assert worded_for("command", InputError("No.")) == "No."
