const $ = (selector) => document.querySelector(selector);
const steps = $("#export").dataset.steps.split(" ").map(Number); // the last step comes first
const SUCCESSES = {
  reindex: "Your page is in the search index.",
  rebuild_sitemap: "The sitemap is rebuilt.",
  pack_export: "Your export is ready.",
};

function showExport({ job_id, state, progress, message }) {
  if (state === "running") {
    $("progress").value = progress;
    $("#step").textContent = message;
  } else if (job_id === steps[0]) {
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
  const { task } = await (await fetch(`/jobs/${job_id}`)).json();
  notice.textContent = state === "succeeded" ? (SUCCESSES[task] ?? "") : `${task} ended: ${state}.`;
  notice.className = state;
  notice.hidden = !notice.textContent;
}

const events = new EventSource(`/events?since=${encodeURIComponent($("#notices").dataset.since)}`);
events.onmessage = ({ data }) => {
  const event = JSON.parse(data);
  if (steps.includes(event.job_id)) showExport(event);
  if (event.state !== "running") showNotice(event);
};

// A reload should not show the same notices again.
if (location.search.startsWith("?since=")) history.replaceState(null, "", "/");
