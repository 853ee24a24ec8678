#!/usr/bin/env bats
# fuzzbudget report, as a browser shows it.

load common
load defects

# Leaves the page in dom.html as Chromium has drawn it, with each canvas marked if it has ink, and
# fails on any console message. The page's own policy makes a request one of those. A second argument
# is a script to run there first.
render() {
    local as_root=()
    ((EUID != 0)) || as_root=(--no-sandbox)
    cat "$1" - >probed.html <<END
<script>
${2:-}
for (const canvas of document.querySelectorAll("canvas"))
  canvas.title = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean) ? "inked" : "blank";
console.log("rendered");
</script>
END
    timeout 120 chromium "${as_root[@]}" --headless --window-size=500,900 --disable-gpu --disable-quic --no-first-run \
        --disable-background-networking --disable-component-update --disable-sync \
        --host-resolver-rules="MAP * ~NOTFOUND" --user-data-dir="$PWD/profile" --enable-logging=stderr \
        --dump-dom "file://$PWD/probed.html" >dom.html 2>console.txt 3>&-
    run grep -o 'CONSOLE.*' console.txt
    assert_output --regexp $'^CONSOLE[^\n]*"rendered"[^\n]*$'
    grep -q "Content-Security-Policy.*default-src 'none'" "$1"
}

inked() {
    grep -o 'title="inked"' dom.html | wc -l
}

@test "a defect that was grown has its curve, its slope and the budget" {
    printf 'a, <b>, c\n' >seed
    run -1 fuzzbudget grow --first -o grown seed -- "$TARGETS/growing" bytes
    run -1 fuzzbudget triage -o out grown -- "$TARGETS/growing" bytes
    assert_line "1 input: 1 finding, 1 defect"
    render out/report.html
    assert_equal "$(inked)" 4
    assert grep -qF 'Pattern <code>&quot;,&quot; × n</code>: allocation grows as n^2.0' out/report.html
    assert grep -qE 'Fit: slope 2.0.*floor' out/report.html
}

@test "one campaign: worst first, with its pictures, and users' text stays text" {
    plant in a b g
    evil='<img src=x onerror=console.log(1)>'
    printf 'b\x09</script>%s' "$evil" >"in/$evil"$'\xff'
    printf 'c\x01</script><b>' >in/id:1,time:900
    run -1 fuzzbudget triage "${TIGHT[@]}" --subject "</script></title>$evil" -o out in -- "$DEFECTS-afl" @@
    render out/report.html
    assert_equal "$(inked)" 4
    sed '/<script>/,$d' out/report.html >body.html
    run -1 grep -E '<img|<b>[^0-9]' body.html
    grep -q '63 01 3c 2f 73 .* c.&lt;/script&gt;' out/report.html
    assert_equal "$(grep -o '<h3>.*</h3>' out/report.html | grep -o 'read_names\|read_table' | xargs)" "read_names read_table"
}

@test "the page carries the whole licence of the Chart.js in it" {
    plant in a
    run -1 fuzzbudget triage "${TIGHT[@]}" -o out in -- "$DEFECTS" @@
    sed -n 's|.*<footer>.*<pre>\(.*\)</pre>.*|\1|p' out/report.html |
        /usr/bin/python3 -c 'import html; print(html.unescape(input()), end="")' >notice
    diff /usr/share/doc/libjs-chart.js/copyright notice
}

@test "comparisons agree with scipy, for Zeugma's folders, with ties and with misses" {
    run -0 /usr/bin/python3 "$ROOT/tests/e2e/check_statistics.py"
    render report.html
    assert_equal "$(inked)" 30
}

@test "broken folders are named and the rest reported; few campaigns get no test" {
    plant in a
    for name in 1 2 3 4 5; do
        run -1 fuzzbudget triage "${TIGHT[@]}" --label "L$((name % 2))" -o runs/$name in -- "$DEFECTS" @@
    done
    rm runs/1/summary.json
    echo '[{' >runs/2/failures.json
    echo nonsense >>runs/3/inputs.csv
    run -0 fuzzbudget report runs page.html
    for words in "1/summary.json is missing" "2/failures.json is broken" "3/inputs.csv is broken"; do
        assert_output --partial "$words"
        grep -q "$words" page.html
    done
    grep -q "3 campaigns" page.html
    grep -q "No test is possible for L1" page.html
    run -125 fuzzbudget report in page.html
    assert_output --partial "holds no campaign"
}

@test "a campaign's files read the same as a spreadsheet saves them, or the line is named" {
    plant in g
    run -0 fuzzbudget triage -o out in -- "$DEFECTS" @@
    # page FILE TEXT: the report with this file replaced
    page() {
        printf '%b' "$2" >"out/$1"
        run fuzzbudget report out page.html
    }
    summary='{"configuration": {"testClassName": "S",\n"duration": %s}, "frameworkClassName": "F"}'
    page summary.json "${summary/\%s/90000}"
    page coverage.csv 'time, covered_branches\n0, 5\n61000, 1234\n'
    grep -q "ran for 1m 30s.* covered 1234 branches" page.html
    mv page.html clean.html
    for text in 'covered_branches,time\n5,0\n1234,61000' 'time,covered_branches\r0,5\r61000,1234\r' \
        '\xef\xbb\xbfTitle\r\n\r\nTime;note;Covered_Branches\r\n0;;5\r\n;;\r\n61 000;x;1234,0\r\n' \
        'time,covered_branches\n0,5\n"61,000","1,234"\n' 'time\tcovered_branches\n0\t5\n61,000\t1234\n'; do
        page coverage.csv "$text"
        cmp page.html clean.html
    done
    for number in '"90000"' '"90,000"'; do
        page summary.json "${summary/\%s/$number}"
        cmp page.html clean.html
    done
    page coverage.csv 'time,covered_branches\r\n0,5\r\n61,000,1,234\r\n'
    assert_output --partial "line 3 has 4 values for 2 columns"
    page coverage.csv 'time,covered_branches\r0,5\r61.000,7\r'
    assert_output --partial "in line 3, the time '61.000' may be thousands or a fraction"
    page summary.json "${summary/\%s/\"soon\"}"
    assert_output --partial 'summary.json:2: the duration "soon" is not a whole number'
}

@test "many dots are thinned, and an outlier stays" {
    plant in g
    run -0 fuzzbudget triage --written none -o out in -- "$DEFECTS" @@
    awk 'BEGIN {for (i = 1; i < 200000; i++) print "p," i "," i * 7 % 99991 "," i % 5003 ",ok,"; print "odd,5,123456789,9,ok,"}' >>out/inputs.csv
    run -0 fuzzbudget report out page.html
    (($(wc -c <page.html) < 600000))
    grep -qF '[5,123456789,&quot;odd&quot;]' page.html
}

@test "calibrate draws the budgets that its file turns on" {
    plant in g
    run -0 fuzzbudget calibrate --html page.html in -- "$DEFECTS" @@
    render page.html
    assert_equal "$(inked)" 2
    run -0 fuzzbudget calibrate --all --html page.html in -- "$DEFECTS" @@
    render page.html
    assert_equal "$(inked)" 4
}

@test "a dot leads to its path and its defect, a narrow page fits, and paper gets every section" {
    plant "a folder/with a long name that would not fit into a tooltip on a telephone" a b c
    run -1 fuzzbudget triage "${TIGHT[@]}" -o out "a folder" -- "$DEFECTS" @@
    render out/report.html '
const canvas = document.querySelector("canvas"), chart = Chart.getChart(canvas), facts = [];
chart.options.onClick({}, [{datasetIndex: 0, index: 0}]);
const picked = canvas.closest("figure").querySelector("p");
facts.push(picked.querySelector("code").textContent.includes("/a folder/with a long name"));
facts.push(document.querySelector(picked.querySelector("a").hash).tagName == "ARTICLE");
chart.tooltip.setActiveElements([{datasetIndex: 0, index: 0}], {x: 0, y: 0});
facts.push(chart.tooltip.width < chart.width);
facts.push(document.querySelectorAll(".findings a").length == 12);
facts.push(document.documentElement.scrollWidth <= innerWidth);
dispatchEvent(new Event("beforeprint"));
facts.push(!document.querySelector("main > details:not([open]), article details:not([open])"));
dispatchEvent(new Event("afterprint"));
document.body.dataset.facts = facts.join();'
    assert_equal "$(grep -o 'data-facts="[^"]*"' dom.html)" 'data-facts="true,true,true,true,true,true"'
    grep -q "This is a triage of 12 inputs" out/report.html
}

@test "a comparison names no winner without a significant test, or across budgets" {
    plant in a
    plant more a b
    for name in 1 2 3 4 5; do
        run -1 fuzzbudget triage "${TIGHT[@]}" --label few -o runs/few-$name in -- "$DEFECTS" @@
        run -1 fuzzbudget triage "${TIGHT[@]}" --label many -o runs/many-$name more -- "$DEFECTS" @@
    done
    run -0 fuzzbudget report runs page.html
    grep -q '<p class="lead">Defects: many is better than few.</p>' page.html
    grep -q '<th>Coverage at the end<td>few<td>many<td>unproven' page.html
    run -1 fuzzbudget triage --bytes 2M --label few -o runs/few-1 in -- "$DEFECTS" @@
    run -0 fuzzbudget report runs page.html
    grep -q 'had different budgets, so none is called the better' page.html
    run -1 grep -q '<td>many<td>many' page.html
}
