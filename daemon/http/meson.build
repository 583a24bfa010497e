page = files(
  'page/api.js',
  'page/charts.js',
  'page/colours.js',
  'page/dom.js',
  'page/format.js',
  'page/icon.svg',
  'page/index.html',
  'page/job_view.js',
  'page/list_view.js',
  'page/main.js',
  'page/pictures.js',
  'page/style.css',
  'page/vendor/uPlot.LICENSE.txt',
  'page/vendor/uPlot.iife.min.js',
  'page/vendor/uPlot.min.css',
  'page/verdict_view.js',
)
assets = custom_target(input: page, output: 'assets.c',
  command: [find_program('python3'), embed_script, '@OUTPUT@', 'assets', '@INPUT@'])

http_sources = [assets] + files(
  'address.c',
  'http.c',
  'reply.c',
  'route_job.c',
  'route_jobs.c',
  'route_metrics.c',
  'route_verdict.c',
  'snapshot.c',
)
http_dependencies = [cli, dependency('libmicrohttpd'), report]
