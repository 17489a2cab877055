// This page answers a form, so Back or Reload would ask to send that again. They go to the form's own page instead.
history.replaceState(null, "", document.getElementById("go-back").href);
