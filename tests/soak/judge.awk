# Judges the trace of placement.sh. It knows only that racks are 18 consecutive nodes of which 16
# may be used, and shares nothing with the planner.

function complain(text) {
	if (!(text in said))
		print "line " NR ": " text
	said[text] = 1
	wrong++
}

# Whether three empty, healthy racks could run the request.
function runnable(kind, size, segment) {
	if (kind == "tails")
		return size <= 16
	if (kind == "segments")
		return size % segment == 0 && size / segment <= 3 * int(16 / segment)
	return size <= 48
}

# Fills `numbers` from a list such as n[0001-0003,0007], and returns how many there are.
function expand(list, numbers,    parts, count, i, ends, n) {
	gsub(/[][n]/, "", list)
	for (i = split(list, parts, ","); i > 0; i--) {
		if (split(parts[i], ends, "-") == 1)
			ends[2] = ends[1]
		for (n = ends[1] + 0; n <= ends[2] + 0; n++)
			numbers[++count] = n
	}
	return count
}

function judge_placement(id, restarts, list,    numbers, count, i, in_rack, rack, racks, fewest) {
	count = expand(list, numbers)
	for (i = 1; i <= count; i++) {
		used[numbers[i]] = 1
		if (numbers[i] in is_down)
			complain("job " id " runs on a down node: " list)
		racks += !in_rack[int((numbers[i] - 1) / 18)]++
	}
	if (kinds[id] == "range" ? count < sizes[id] : count != sizes[id])
		complain("job " id " has " count " nodes for " kinds[id] " " sizes[id])
	for (rack in in_rack) {
		if (kinds[id] == "segments" && in_rack[rack] % segments[id])
			complain("job " id " has a split segment: " list)
	}
	fewest = int((count - 1) / (kinds[id] == "tails" ? 8 : 16)) + 1
	if (kinds[id] != "segments" && racks > fewest)
		complain("job " id " takes " racks " racks for " count " nodes: " list)
	placements += !placed[id, restarts]++
}

$1 == "submit" {
	refused += $2 == "refused"
	if (($2 != "refused") != runnable($3, $4, $5))
		complain("wrongly " ($2 == "refused" ? "refused" : "accepted") ": " $0)
	if ($2 != "refused") {
		alive[$2] = 1
		kinds[$2] = $3
		sizes[$2] = $4
		segments[$2] = $5
	}
}

$1 == "cancel" { delete alive[$2] }
$1 == "fault" { is_down[substr($2, 2) + 0] = 1 }
$1 == "repair" { delete is_down[substr($2, 2) + 0] }
$1 ~ /^(submit|cancel|fault|repair)$/ { steps[$1]++ }

/^job\|/ {
	split($0, field, "|")
	if (field[3] == "RUNNING")
		judge_placement(field[2], field[6], field[7])
	if (field[3] ~ /^(RUNNING|PENDING|COMPLETING)$/)
		listed[field[2]] = 1
	if (field[3] == "PENDING" && (field[5] == 0 || field[4] == "BadConstraints"))
		complain("job " field[2] " is held: " field[4])
}

$1 == "end" {
	for (id in alive) {
		if (!(id in listed))
			complain("job " id " is lost")
	}
	split("", rack_use)
	for (node in used)
		rack_use[int((node - 1) / 18)]++
	for (rack in rack_use) {
		if (rack_use[rack] > 16)
			complain("rack " rack + 1 " has " rack_use[rack] " nodes in use")
		full += rack_use[rack] == 16
	}
	split("", used)
	split("", listed)
}

END {
	printf "%d submissions (%d refused), %d cancellations, %d faults, %d repairs; ", steps["submit"],
		refused, steps["cancel"], steps["fault"], steps["repair"]
	printf "%d placements, a slice full %d times; %d complaints\n", placements, full, wrong
	exit wrong || !placements || !full
}
