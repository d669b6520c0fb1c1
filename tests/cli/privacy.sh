#!/bin/bash
# What outputs must not hold: a page the user's folders and source, and any output characters that steer a terminal.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

# Prints all the data of a page, with its listings unpacked.
unpack() {
  grep '^<script type="application/json"' "$1"
  python3 -c 'import base64, re, sys, zlib
for packed in re.findall(r"id=\"details-\d+\">([^<]*)", sys.stdin.read()):
    print(zlib.decompress(base64.b64decode(packed)).decode())' <"$1"
}

test_a_page_has_no_absolute_path_and_says_if_it_has_source() {
  fragment "$PWD/my secret/a/one.frag.spv" 'a * b + a /* shown */' -g
  fragment "$PWD/my secret/b/one.frag.spv" 'a - b' -g
  fragment "$PWD/my secret/gone.frag.spv" b
  vkrefit compile "$PWD/my secret" -o again.jsonl
  vkrefit compile "$PWD/my secret" -o stored.jsonl --listings
  rm "my secret/gone.frag.spv"
  for log in again.jsonl stored.jsonl; do
    status 0 vkrefit report "$PWD/$log" "$PWD/$log" -o page.html
    has err "page.html: the page quotes the shaders' source; --no-source"
    unpack page.html >data
    has data '; one.frag:7: color = a * b + a /* shown */;'
    has data '"a/one.frag.spv"'
    for text in secret "$scratch" 'layout(location'; do lacks data "$text"; done

    status 0 vkrefit report $log -o page.html --no-source --targets a660
    equal "$(cat err)" ""
    unpack page.html >data
    has data '; one.frag:7\n'
    for text in shown secret s_endpgm; do lacks data $text; done
  done
}

test_names_and_messages_lose_their_paths() {
  cat >log <<'END'
{"format":1,"pipeline":"1","stages":[{"stage":"vertex","name":"C:\\Users\\secret\\sky.hlsl","status":"invalid","reason":"bad phi --> /secret/sky.vert:3:0 | 3 | secret()"},{"stage":"fragment","name":"/secret/My Game/sky.frag","status":"pending"}]}
{"format":1,"pipeline":"2","name":"res://sea / foam","stages":[]}
END
  vkrefit report log -o page.html
  unpack page.html >data
  lacks data secret
  for text in '"sky.hlsl + sky.frag"' '"bad phi"' 'res://sea / foam'; do has data "$text"; done
}

test_no_output_has_a_raw_control_character() {
  local name=$'a\xc2\x9b\xe2\x80\xae\xe2\x80\x8f\xd8\x9c\xf3\xa0\x81\x81\x1b\x7fz'
  fragment "in/$name.frag.spv" "a * b /* ${name//[$'\x1b\x7f']/} */" -g
  echo 'swap: (ixor a@32 99) => (ixor 99 a)' >"$name.rules"
  vkrefit compile in -o "$name.jsonl" --listings
  equal "$(jq -r .source "$name.jsonl")" "in/$name.frag.spv"
  vkrefit report "$name.jsonl" -o page.html 2>all
  {
    cat "$name.jsonl"
    unpack page.html
    for format in text csv; do vkrefit report "$name.jsonl" --format $format; done
    vkrefit report "$name.jsonl" --fail-on 'cost>0' || true
    vkrefit show "$name.jsonl"
    vkrefit disasm -t a660 --source in/*
    vkrefit opt in --ir
    vkrefit prove "$name.rules"
    vkrefit try "$name.rules" in
    vkrefit compile "$name" || true
  } >>all 2>&1
  has all 'a\u009b\u202e\u200f\u061c\udb40\udc41\x1b\x7fz'
  for raw in $'\xc2\x9b' $'\xe2\x80\xae' $'\xe2\x80\x8f' $'\xd8\x9c' $'\xf3\xa0' $'\x1b' $'\x7f'; do
    ! LC_ALL=C grep -aF "$raw" all || fail "a raw character is printed"
  done
}

run_tests
