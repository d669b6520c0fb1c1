#!/bin/bash
# `vkrefit report` on written logs. Expected figures follow from the formulas alone: for the interval, the mean is -34, the
# squared deviations sum to 7320, and t is 2.7764.
# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

adreno() { record "$1" "\"shader $1\"" a660 "\"Instruction Count\": $2, \"Max Waves Per Core\": ${3:-16}"; }
amd() { record "$1" "\"shader $1\"" navi21 "\"Instructions\": $2, \"VGPRs\": $3, \"Subgroups per SIMD\": ${4:-32}"; }

adreno_logs() {
  { adreno a 100; adreno b 200 8; adreno c 300; adreno d 400; adreno e 500; adreno f 500; adreno gone 70; } >before
  { adreno new 9; adreno f 400; adreno e 510; adreno d 380; adreno c 300; adreno b 150 12; adreno a 90; } >after
}

amd_logs() {
  { amd a 100 40; amd b 300 40; amd c 400 16; amd d 5000 16; } >before
  { amd a 110 44 24; amd b 270 40; amd c 400 24; amd d 5000 16; } >after
}

test_shader_db_arithmetic() {
  adreno_logs
  status 0 vkrefit report before after --format shader-db
  diff - <(sed -n '2,/^Most hurt/p' out) <<'END'
total instructions in shared programs: 2000 -> 1830 (-8.50%)
instructions in affected programs: 1700 -> 1530 (-10.00%)
helped: 4
HURT: 1
helped stats (abs) min: 10 max: 100 x̄: 45.00 x̃: 35
helped stats (rel) min: 5.00% max: 25.00% x̄: 15.00% x̃: 15.00%
HURT stats (abs)   min: 10 max: 10 x̄: 10.00 x̃: 10
HURT stats (rel)   min: 2.00% max: 2.00% x̄: 2.00% x̃: 2.00%
95% mean confidence interval for instructions value: -87.12 19.12
95% mean confidence interval for instructions %-change: -25.22% 2.02%
Inconclusive result (value mean confidence interval includes 0).

total waves in shared programs: 88 -> 92 (4.55%)
waves in affected programs: 8 -> 12 (50.00%)
helped: 1
HURT: 0
helped stats (abs) min: 4 max: 4 x̄: 4.00 x̃: 4
helped stats (rel) min: 50.00% max: 50.00% x̄: 50.00% x̃: 50.00%

Most helped, by instructions:
   -25.00%     200 -> 150     shader b (b) fragment
   -20.00%     500 -> 400     shader f (f) fragment
   -10.00%     100 -> 90      shader a (a) fragment
    -5.00%     400 -> 380     shader d (d) fragment

Most hurt, by instructions:
END
  has_line out "LOST:   shader gone (gone) fragment"
  has_line out "GAINED: 1"
}

test_shader_db_verdicts() {
  for i in 1 2 3 4; do adreno $i $((100 + i)) 14; done >before
  for i in 1 2 3 4; do adreno $i 90 12; done >after
  status 0 vkrefit report before after --format shader-db
  has_line out "Instructions are helped."
  has_line out "Waves are HURT."
  status 0 vkrefit report before <(head -3 after) --format shader-db
  lacks out confidence
}

test_fossil_db_arithmetic() {
  amd_logs
  status 0 vkrefit report before after --format fossil-db
  diff - <(sed -n '2,/^$/p' out) <<'END'
Totals from 3 (75.00% of 4) affected shaders:
MaxWaves: 96 -> 88 (-8.33%)
Instrs: 800 -> 780 (-2.50%); split: -3.75%, +1.25%
VGPRs: 96 -> 108 (+12.50%)

END
  sed 's/"stats"/"hash": "1", &/' before >first
  sed '1s/"hash": "1"/"hash": "2"/' first >second
  status 0 vkrefit report first second --format fossil-db
  has_line out "Totals from 1 (25.00% of 4) affected shaders:"
  lacks out Instrs
}

test_fail_on() {
  amd_logs
  local condition
  for condition in 'VGPRs>+10%' 'vgprs >= +50 %' 'Instrs>+9' 'waves<-20%' 'MaxWaves<32' 'navi21:total:VGPRs>+10%' \
    'Subgroups per SIMD<=24' 'cost>4999' 'total:Instrs<-0.3%'; do
    status 1 vkrefit report before after --fail-on "$condition"
    has err "fails on $condition: navi21"
  done
  for condition in 'VGPRs>+50%' 'Instrs>10%' 'Instrs>+10' 'waves<24' 'total:VGPRs>+11%' 'lost>0' 'invalid>+0'; do
    status 0 vkrefit report before after --fail-on "$condition"
  done
  for condition in VGPRs 'VGRPs>+1%' 'VGPRs>+1,5%' 'a660:VGPRs>1' 'SGPRs>1' 'VGPRs>nan' 'waves<10%' '>1'; do
    status 2 vkrefit report before after --fail-on "$condition"
  done
  status 2 vkrefit report after --fail-on 'VGPRs>+10%'
  has err "needs two logs"
  status 1 vkrefit report before <(head -3 after) --fail-on 'lost>0'
  status 1 vkrefit report <(sed '1s/optimized/invalid/' after) --fail-on 'invalid>0'
}

test_an_edited_shader_is_matched_by_name_or_path() {
  record 01 '"water"' navi21 '"VGPRs": 20' >before
  record 02 '"water"' navi21 '"VGPRs": 30' >after
  status 1 vkrefit report before after --fail-on 'VGPRs>+10%'
  has out "matched by name: 1"
  sed 's|"name": "water"|"source": "old/water.spv"|' before >old
  sed 's|"name": "water"|"source": "new/tree/water.spv"|' after >new
  status 1 vkrefit report old new --fail-on 'VGPRs>+10%'
  record 03 '"water"' navi21 '"VGPRs": 30' >>after
  status 0 vkrefit report before after
  has_line out "GAINED: 2"
}

test_one_of_two_equal_files_may_be_edited() {
  file() { record "$1" "\"$2\"" navi21 "\"VGPRs\": $3" | sed 's/"name"/"source"/'; }
  { file 01 a.spv 20; file 01 b.spv 20; } >equal
  { file 02 a.spv 30; file 01 b.spv 20; } >first
  { file 01 a.spv 20; file 02 b.spv 30; } >second
  for log in first second; do
    status 1 vkrefit report equal $log --fail-on 'VGPRs>+10%'
    status 0 vkrefit report $log equal --fail-on 'lost>0'
    has out "VGPRs: 30 -> 20"
  done
}

test_limits_sorting_and_filters() {
  {
    record 1 '"spiller"' navi21 '"Inverse Throughput": 60, "Spilled VGPRs": 3, "VGPRs": 256'
    record 2 '"wide"' navi21 '"Inverse Throughput": 50, "VGPRs": 96, "Subgroups per SIMD": 10, "LDS size": 512'
    record 3 '"tile"' navi21 '"Inverse Throughput": 40, "VGPRs": 88, "Subgroups per SIMD": 2, "LDS size": 32768'
    record 4 '"copy"' navi21 '"Inverse Throughput": 30, "VGPRs": 8, "VALU": 10, "VMEM": 4'
    record 5 '"noise"' navi21 '"Inverse Throughput": 70, "VGPRs": 8, "VALU": 100, "VMEM": 1'
    record 6 '"blur"' a660 '"Instruction Count": 90, "cat5 instructions": 9, "Max Waves Per Core": 16'
    record 7 '"skin"' a660 '"Instruction Count": 80, "Registers used": 20, "Max Waves Per Core": 6'
  } >log
  names() { vkrefit report log --format csv "$@" | tail -n +2 | sed 's/.*,//' | xargs; }
  equal "$(names)" "noise spiller wide tile copy blur skin"
  equal "$(names --targets navi21 --sort vgprs --top 2)" "spiller wide"
  equal "$(names --targets a660 --sort waves)" "skin blur"
  equal "$(names --sort name --match I)" "noise spiller tile wide skin"
  equal "$(names --stage vertex)" ""
  for pair in spills=spiller "registers=wide skin" shared-memory=tile memory=copy arithmetic=noise texture=blur; do
    equal "$(names --limited-by "${pair%=*}")" "${pair#*=}"
  done
  status 0 vkrefit report log
  has out "occupancy by registers (96 VGPRs allow 10 of 32 waves)"
  has out "Counts are static"
  status 2 vkrefit report log --sort speed
  status 2 vkrefit report log --targets a630
}

test_the_logged_cost_and_limit_are_the_ones_shown() {
  record 1 '"logged"' navi21 '"Instructions": 10, "Inverse Throughput": 7' |
    jq -c '.stages[0].targets.navi21 += {cost: 900, limited_by: "texture", evidence: "says \u001b the target"}' >log
  record 2 '"newer chip"' a9999 '"Instruction Count": 33, "Max Waves Per Core": 16' >>log
  status 0 vkrefit report log
  has_line out '    fragment             900           10      -      -  texture work (says \x1b the target)'
  has out "    fragment              33           33      -     16  arithmetic"
  status 1 vkrefit report log --limited-by texture --fail-on 'cost>899'
  lacks out "newer chip"
}

test_an_unknown_status_is_quoted() {
  record 1 null navi21 '"Instructions": 10' | jq -c '.stages[0].targets.navi21.status = "OK"' >log
  status 0 vkrefit report log
  has_line out '  navi21: failed: unknown status "OK"'
}

test_text_says_what_fired_and_what_was_passed_through() {
  cat >log <<'END'
{"format":1,"pipeline":"1","stages":[{"stage":"vertex","status":"pending"}]}
{"format":1,"event":"name","pipeline":"2","name":"sky"}
{"format":1,"pipeline":"2","stages":[{"stage":"vertex","status":"invalid","reason":"bad id"}]}
{"format":1,"pipeline":"1","stages":[{"stage":"vertex","status":"optimized","rules":{"fold":4},"targets":{"a660":{"status":"unsupported","reason":"Float64"},"navi21":{"status":"ok","rules":{"fold":1}}}}]}
END
  status 0 vkrefit report - <log
  has out "2 pipelines, 2 stages, 1 optimized, 1 invalid"
  has_line out "  invalid: bad id"
  has out "2  sky"
  has_line out "  a660: unsupported: Float64"
  has out "5 times in 1 stage"
}

test_the_validators_message_stands_beside_the_statistics() {
  for i in 1 2; do amd $i 10 8 | jq -c ".stages[0].validator_message = \"misplaced phi %$i = OpPhi %bool\""; done >log
  status 0 vkrefit report log
  has out "2 optimized (2 though the validator rejects them)"
  has_line out "      validator: misplaced phi"
  has out "2 stages, such as"
  lacks out "Passed through"
  status 0 vkrefit report log log
  has out "the validator rejects them: 2"
  status 0 vkrefit report log --format html
  has out '"texts":["misplaced phi"]'
  status 1 vkrefit show log 1
  has_line out "The validator rejects it: misplaced phi %1 = OpPhi %bool"
}

test_csv_has_fossilizes_columns() {
  amd_logs
  status 0 vkrefit report before after -o both.csv
  diff - <(sed -n '1p;/shader a/p' both.csv) <<'END'
Database,Pipeline type,Pipeline hash,PSO wall duration (ns),PSO duration (ns),Stage duration (ns),Executable name,Subgroup size,Instructions,Subgroups per SIMD,VGPRs,Instructions before,Subgroups per SIMD before,VGPRs before,Target,Name
capture,GRAPHICS,a,0,0,0,Fragment Shader,,110,24,44,100,32,40,navi21,shader a
END
}

test_a_folder_gives_the_last_finished_record() {
  mkdir -p 'all [*]/game'
  amd a 100 8 >'all [*]/game/1.jsonl'
  amd a 200 8 >'all [*]/game/2.jsonl'
  echo '{"format": 1, "pipeline": "a", "stages": [{"status": "pending"}]}' >'all [*]/game/3.jsonl'
  for folder in 'all [*]/game/' 'all [*]'; do
    status 0 vkrefit report "$folder" --format csv
    has out ",200,32,8,"
  done
}

test_names_stay_text() {
  record 1 "$(printf '"=1+1,\\"x\\"\\u001b[2J\\n\\u009b\\u202e\xff</script><b>é"')" navi21 '"Instructions": 1' >log
  local shown='\x1b[2J\x0a\u009b\u202e�</script><b>é'
  status 0 vkrefit report log
  has out "=1+1,\"x\"$shown"
  status 0 vkrefit report log --format csv
  has out ",\"'=1+1,\"\"x\"\"$shown\""
  status 0 vkrefit report log --format html
  lacks out '<b>é'
}

test_logs_as_people_save_them() {
  amd_logs
  mv after clean
  vkrefit report - <clean >expected
  for change in 's/$/\r/' '1s/^/\xef\xbb\xbf/' '3s/^/\xef\xbb\xbf/' 's/$/\n \t/' 's/: 16,/: 16.0,/' "\$a{\"format\": 1, \"pipeline\": \"e"; do
    same expected <(sed "$change" clean | vkrefit report - 2>&1)
  done
  same expected <(jq -cS . clean | vkrefit report -)
  same expected <(head -c -1 clean | vkrefit report -)
}

test_damage_gets_file_and_line() {
  amd_logs
  for change in '2s/.\{30\}$//' '2s/"stats":/"stats"/' '2s/^/junk/' '2s/: 270/: -1/' '2s/: 270/: "x"/' '2s/"pipeline"/"other"/' '2s/$/{}/'; do
    sed "$change" after >damaged
    status 2 vkrefit report damaged
    has err "damaged:2: "
    has out "3 pipelines"
  done
  status 2 vkrefit report <(sed '3s/"format": 1/"format": 2/' after)
  has err ":3: log format 2 is newer"
  equal "$(cat out)" ""
  status 2 vkrefit report <(jq . after)
  has err "jq -c"
  status 2 vkrefit report <(tr '\n' '\r' <after)
  has err "CR alone"
  iconv -t UTF-16 after >wide
  status 2 vkrefit report wide
  has err UTF-16
  status 2 vkrefit report after -o after
}

run_tests
