#!/bin/bash
# The HTML report in headless Chromium. html_probe.js plays the user.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"
probe=$(realpath "$(dirname "$0")/html_probe.js")

browser=$(command -v chromium || command -v google-chrome) || { echo "skipped: no chromium on PATH"; exit 77; }
flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
  --disable-component-update --disable-sync "--user-data-dir=$scratch/profile")
((EUID)) || flags+=(--no-sandbox)

# One page holds the reports in frames, since starting the browser costs more than all else.
test_the_pages_work() {
  fragment 'in/<img src=x onerror="document.title=1">.frag.spv' 'sin(a) * b + a'
  fragment in/plain.frag.spv a
  vkrefit compile in -o after.jsonl
  vkrefit compile in -o before.jsonl --option fuse_ffma32=0
  {
    echo '{"format": 1, "event": "device", "name": "Radeon"}'
    jq -c '.stages[0].validator_message = "misplaced phi"' after.jsonl
  } >single.jsonl
  vkrefit report single.jsonl -o single.html
  vkrefit report before.jsonl after.jsonl -o comparison.html
  record @ '"pipeline @"' navi21 '"Instructions": @, "Subgroups per SIMD": 32' |
    awk '{ n = split($0, parts, "@"); for (i = 1; i <= 20000; i++) { for (j = 1; j < n; j++) printf "%s%d", parts[j], i; print parts[n] } }' |
    vkrefit report - --max-listings 0 -o large.html
  for page in single comparison large; do
    ! grep -qE 'https?:' $page.html || fail "$page.html names an address"
    printf '<script>%s\nprobe(%s);</script>' "$(cat "$probe")" $page >>$page.html
    echo "<iframe src=$page.html width=1200 height=800></iframe>"
  done >all.html
  echo '<script>onmessage = event => document.body.append(event.data, " ");</script>' >>all.html
  "$browser" "${flags[@]}" --virtual-time-budget=60000 --dump-dom "file://$PWD/all.html" >dom 2>err || fail "$(cat err)"
  for page in single comparison large; do has dom "$page: passed"; done
}

run_tests
