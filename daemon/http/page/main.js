// Draws the page from the URL and the latest replies. Views are made once, and updated in place.
import { showConnection } from "./connection.js";
import { byId, setText } from "./dom.js";
import { Feed, onAnyNews } from "./feed.js";
import { jobView } from "./job_view.js";
import { askJobs, jobsFeed } from "./jobs.js";
import { listView } from "./list_view.js";
import { showPickers } from "./pickers.js";
import { here, linkTo, onMove, toList, viewOf } from "./place.js";
import { verdictView } from "./verdict_view.js";

const optionsFeed = new Feed("options");
let options = null;
const views = { list: listView(), job: jobView(render), verdict: verdictView(render) };
document.querySelector("main").append(...Object.values(views).map(({ node }) => node));

function render() {
  const place = here();
  options ??= optionsFeed.ask({})?.options;
  if (options) optionsFeed.stop();
  const jobs = askJobs(place);
  const view = views[viewOf(place)];
  for (const other of Object.values(views)) {
    other.node.hidden = other !== view;
    if (other !== view) other.feeds.forEach((feed) => feed.stop());
  }
  view.show(place, jobs, options);
  showPickers(place, jobs);
  showConnection([jobsFeed, optionsFeed, ...view.feeds]);

  const title = view.title(place);
  setText(document.querySelector("title"), title ? `${title} · parity` : "parity");
  setText(byId("place"), title);
  setText(byId("version"), jobs ? `parityd ${jobs.version}` : "");
  byId("home").href = linkTo(toList());
}

onMove(render);
onAnyNews((source) => {
  if (source === jobsFeed && !source.trouble && source.reply?.busy)
    views[viewOf(here())].feeds.forEach((feed) => feed.reassure());
  render();
});
render();
