const $ = (selector) => document.querySelector(selector);
const exportJob = Number($("#export").dataset.job);
const SUCCESSES = {
  reindex: "Your page is in the search index.",
  export: "Your export is ready.",
};

function showExport({ state, progress, message }) {
  if (state === "running") {
    $("progress").value = progress;
    $("#step").textContent = message;
  } else {
    $("progress").value = state === "succeeded" ? 1 : 0;
    $("#step").textContent = "";
    $("#download").hidden = state !== "succeeded";
    $("#export button").disabled = false;
  }
}

async function showNotice({ job_id, state }) {
  const notice = document.createElement("li");
  notice.hidden = true;
  $("#notices").prepend(notice); // now, as the answers below may come in any order
  const { task, verdict } = await (await fetch(`/jobs/${job_id}`)).json();
  const success = verdict ?? SUCCESSES[task] ?? "";
  notice.textContent = state === "succeeded" ? success : `${task} ended: ${state}.`;
  notice.className = state;
  notice.hidden = !notice.textContent;
}

const events = new EventSource(`/events?since=${encodeURIComponent($("#notices").dataset.since)}`);
events.onmessage = ({ data }) => {
  const event = JSON.parse(data);
  if (event.job_id === exportJob) showExport(event);
  if (event.state !== "running") showNotice(event);
};

// A reload should not show the same notices again.
if (location.search.startsWith("?since=")) history.replaceState(null, "", "/");
