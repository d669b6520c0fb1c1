#!/bin/bash
# No output destroys anything.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

snapshot() { find . -type f ! -name out ! -name err -exec cksum {} + | sort; }

# refused CAUSE ARGUMENTS...: the command fails, says why, and changes no file.
refused() {
  local before
  before=$(snapshot)
  status 2 vkrefit "${@:2}"
  has err "$1"
  equal "$(snapshot)" "$before"
}

test_no_output_replaces_a_file_of_another_kind() {
  make_capture
  mkdir kept
  cp a.frag.spv kept/module
  objcopy -I binary -O binary --reverse-bytes=4 a.frag.spv kept/swapped
  echo damaged >kept/module.SPV
  empty_archive >kept/archive
  printf '\xef\xbb\xbf# mine\r\n\r\nswap: (ixor a 99) => (ixor 99 a)\r\n' >kept/rules
  printf '[late]\n' >kept/late
  echo 'void main() {}' >kept/source.frag
  echo '#version 450' >kept/glsl
  cp capture/game.jsonl kept/captured
  cp direct.jsonl kept/log
  cp kept/rules my.rules
  for file in kept/*; do
    refused "$file is " report direct.jsonl -o "$file"
    refused "$file is " try --no-prove my.rules a.frag.spv -o "$file"
    refused "$file is " disasm -t a660 a.frag.spv --binary "$file"
    [[ $file == kept/log ]] || refused "$file is " compile a.frag.spv -o "$file"
    [[ $file == kept/log ]] || refused "$file is " opt a.frag.spv --log "$file"
    [[ $file == kept/@(module*|swapped) ]] || refused "$file is " opt a.frag.spv -o "$file"
  done
}

test_an_output_replaces_one_of_its_kind() {
  fragment a.frag.spv 'a + b'
  for _ in 1 2; do
    status 0 vkrefit compile a.frag.spv -o log.jsonl
    status 0 vkrefit opt a.frag.spv -o result.spv --log log.jsonl
    status 0 vkrefit disasm -t a660 a.frag.spv --binary code
    for format in text csv html; do status 0 vkrefit report log.jsonl -f $format -o report; done
  done
  equal "$(wc -l <log.jsonl)" 1
}

test_no_output_replaces_an_input() {
  fragment in/a.frag.spv 'a + b'
  echo '# no rule yet' >notes
  mkdir logs
  vkrefit compile in --rules notes -o logs/a.jsonl
  ln -s logs/a.jsonl soft
  ln logs/a.jsonl hard
  for name in logs/a.jsonl ./in/../logs//a.jsonl soft hard; do refused "is an input too" compile logs -o $name; done
  refused "is an input too" compile in --rules notes -o notes
  refused "is an input too" opt in/a.frag.spv --rules notes -o notes
  refused "is an input too" try --no-prove notes in -o notes
  refused "is an input too" report logs -o notes
  refused "is an input too" compile logs -o notes
  refused "both a module and the log" opt in -o new --log ./new/a.frag.spv
}

test_a_mirror_replaces_no_other_input() {
  fragment in/a.frag.spv 'a * 1.0'
  fragment in/in/a.frag.spv 'b * 1.0'
  refused "is an input too" opt in -o .
  cp -rs "$PWD/in" links
  refused "is an input too" opt in -o links
  refused "is an input too" opt in/a.frag.spv -o links/a.frag.spv
  vkrefit opt in -o copy
  status 0 vkrefit opt in -o ./in/
  diff -r in copy
}

test_opt_stays_out_of_capture_folders() {
  make_capture
  local module=(capture/*.spv)
  ln -s "${module[0]}" link.spv
  refused "is a capture folder" opt capture -o capture
  refused "is a capture folder" opt . -o .
  refused "is a capture folder" opt "${module[0]}" -o "${module[0]}"
  refused "is a capture folder" opt a.frag.spv -o link.spv
  refused "is a capture folder" opt a.frag.spv -o capture
  for _ in 1 2; do status 0 vkrefit opt capture -o mine --log mine/log.jsonl; done
}

test_an_empty_compile_keeps_the_old_log() {
  fragment a.frag.spv a
  vkrefit compile a.frag.spv | tee copy >old.jsonl
  { empty_archive; printf '%024d%016d' 4 1; } >cut.foz
  echo '{"format": 1, "event": "process"}' >idle.jsonl
  for input in cut.foz idle.jsonl missing.spv; do
    status 1 vkrefit compile $input -o old.jsonl
    has err "$input: "
    equal "$(wc -l <err)" 1
    same old.jsonl copy
  done
  status 0 vkrefit compile a.frag.spv --shard 2/2 -o old.jsonl
  equal "$(cat old.jsonl)" ""
}

test_a_stray_module_does_not_hide_a_capture() {
  make_capture
  fragment capture/stray.frag.spv b
  mv capture/game.jsonl capture/GAME.JSONL
  status 0 vkrefit compile capture
  equal "$(jq -r .name out)" water
  has err stray.frag.spv
}

run_tests
