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
  status 0 vkrefit report log --format json
  equal "$(jq -r '.pipelines[0].name' out)" "$(jq -r .name log)"
  lacks out $'\xe2\x80\xae'
  # shellcheck disable=SC2016
  { record 2 '"a|b `c` <img src=x>"' navi21 '"VGPRs": 1'; record 3 '"@all #1 [x](y) *z*"' navi21 '"VGPRs": 1'; } >>log
  status 0 vkrefit report log --format markdown
  has out '| <code>a&#124;b &#96;c&#96; &#60;img src&#61;x&#62;</code> '
  has out "| \`@all #1 [x](y) *z*\` "
  lacks out '<b>'
}

test_logs_as_people_save_them() {
  amd_logs
  mv after clean
  vkrefit report - <clean >expected
  for change in 's/$/\r/' '1s/^/\xef\xbb\xbf/' '3s/^/\xef\xbb\xbf/' 's/$/\n \t/' 's/: 16,/: 16.0,/'; do
    same expected <(sed "$change" clean | vkrefit report - 2>&1)
  done
  status 0 vkrefit report - < <(cat clean; echo '{"format": 1, "pipeline": "e')
  same expected out
  has err "standard input:5: the log is cut off"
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
  for foreign in '{"event": "click"}' '{"level": "info"}' 'name,cost' 'version https://git-lfs.github.com/spec/v1'; do
    echo "$foreign" >foreign
    status 2 vkrefit report foreign
    has err "foreign:1: "
  done
}

# pair HASH VERTEX OTHER [STAGE]: a pipeline whose two stages have these programs.
pair() {
  printf '{"format": 1, "pipeline": "%s", "name": "%s", "stages": [' "$1" "$1"
  printf '{"stage": "%s", "status": "optimized", "targets": {"navi21": %s}}%s' vertex "$2" , "${4:-fragment}" "$3" ']}'
  echo
}
ok() { echo "{\"status\": \"ok\", \"stats\": {\"Instructions\": $1, \"LDS size\": ${2:-0}}${3:+, $3}}"; }

stage_logs() {
  { pair sky "$(ok 1000)" "$(ok 100)"; pair sea "$(ok 100)" "$(ok 100)"; pair fog "$(ok 50)" "$(ok 60)"; pair old "$(ok 1)" "$(ok 1)"; } >before
  {
    pair sea "$(ok 150)" "$(ok 100 512)"
    pair sky "$(ok 1000)" "$(ok 225)"
    pair fog "$(ok 40)" '{"status": "unsupported", "reason": "Float64"}'
    pair sun "$(ok 7)" "$(ok 8)"
  } >after
}

test_the_most_hurt_stage_comes_first() {
  stage_logs
  status 0 vkrefit report before after
  diff - <(sed '/^Totals from/,$d' out) <<'END'
Pipelines: 3 in both logs, 1 new, 1 removed

New pipelines:
  sun  sun

Removed pipelines:
  old  old

navi21:
Lost their figures:
  fog (fog) fragment
    unsupported: Float64

Most hurt, by cost:
  +125.00%     100 -> 225     sky (sky) fragment
                              instructions 100 -> 225
   +50.00%     100 -> 150     sea (sea) vertex
                              instructions 100 -> 150
    +0.00%     100 -> 100     sea (sea) fragment
                              LDS 0 -> 512

Most helped, by cost:
   -20.00%      50 -> 40      fog (fog) vertex
                              instructions 50 -> 40

Totals of the 5 shaders in both logs:
  cost                                   1350 -> 1515        +12.22%  2 hurt, 1 helped
  Instructions                           1350 -> 1515        +12.22%  2 hurt, 1 helped
  LDS size                                  0 -> 512           +inf%  1 hurt, 0 helped

END
}

test_json_and_markdown_say_the_same() {
  stage_logs
  status 1 vkrefit report before after --fail-on 'cost>+100%' -o report.json
  equal "$(jq -r '[.targets[0].shaders[] | .name + ":" + .verdict] | join(" ")' report.json)" \
    "fog:lost sky:hurt sea:hurt sea:hurt fog:helped sun:new sun:new old:removed old:removed sky:same"
  equal "$(jq -c '.targets[0] | [.totals["LDS size"], .shaders[1].change, .shaders[1].after.cost]' report.json)" \
    '[{"shaders":5,"after":512,"before":0,"helped":0,"hurt":1},1.25,225]'
  equal "$(jq -c '[.counts.new, .gate.result, [.gate.findings[].name]]' report.json)" '[1,"failed",["fog","sky"]]'
  status 0 vkrefit report after -o report.json --top 1
  equal "$(jq -c '[.before, .gate, .counts.pipelines, [.targets[0].shaders[].after.cost]]' report.json)" '[null,null,4,[1000]]'

  status 1 vkrefit report before after --fail-on 'cost>+100%' -o report.md
  tr -d '`' <report.md >plain
  has_line plain "### Shader costs: the gate failed"
  has_line plain "- **Fails on** cost>+100%: navi21 sky sky fragment: 100 -> 225 (+125.00%)"
  has_line plain "| **lost** | fog fog | fragment | 60 → none | 60 → none |  |  | unsupported: Float64 |"
  has_line plain "| LDS size | 0 | 512 | +inf% | 1 | 0 |"
  has_line plain "- sun sun"
  status 0 vkrefit report after -f markdown
  has out "| \`vertex\` | 1000 | 1000 |"
}

test_markdown_fits_a_comment_and_has_no_absolute_path() {
  local name
  name=$(printf '<a|%.0s' {1..99})
  for i in {1..300}; do record "$i" "\"/home/secret/$i$name\"" navi21 '"Instructions": 1'; done | sed 's/"name"/"source"/' >before
  sed 's/: 1}/: 2}/' before >after
  status 1 vkrefit report "$PWD/before" "$PWD/after" -f markdown --top 200 --fail-on 'cost>+0'
  equal "$(($(wc -c <out) <= 60000))" 1
  has out "| hurt |"
  lacks out secret
}

test_merged_stages_and_variants() {
  local merged='{"status": "ok", "merged_into": "geometry"}'
  pair fur "$(ok 100)" "$(ok 200)" geometry >apart
  pair fur "$merged" "$(ok 300)" geometry >before
  pair fur "$merged" "$(ok 400)" geometry >after
  status 1 vkrefit report before after --fail-on 'vertex:cost>+10%' --stage vertex
  has err "fur (fur) vertex+geometry: 300 -> 400"
  status 0 vkrefit report before -f csv --fail-on 'total:cost>300'
  has out ",Vertex + Geometry Shaders,"
  for log in apart before; do pair sky "$(ok 5)" "$(ok 5)" >>$log; done
  status 0 vkrefit report apart before --fail-on 'lost>0' --fail-on 'cost>+0' -f json
  equal "$(jq -r '[.targets[0].shaders[].verdict] | join(" ")' out)" "regrouped regrouped same same"
  status 2 vkrefit report <(pair fur "$merged" "$(ok 1)") --fail-on 'cost>9'

  pair sky "$(ok 100 0 '"binning": {"stats": {"Instructions": 20}}')" "$(ok 5)" >before
  pair sky "$(ok 100 0 "\"binning\": $(ok 30)")" "$(ok 5)" >after
  status 1 vkrefit report before after --fail-on 'cost>+10%'
  has err "sky (sky) vertex (binning): 20 -> 30"
  has out " 125 -> 135 "
  status 0 vkrefit report before <(pair sky "$(ok 100)" "$(ok 5)") --fail-on 'cost>+0'
  status 1 vkrefit report before <(pair sky "$(ok 100 0 '"binning": {"status": "failed"}')" "$(ok 5)") --fail-on 'cost>+0'
  has err "vertex (binning): it has no figures: failed"
}

run_tests
