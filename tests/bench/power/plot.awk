# Draws closed_loop's trace, "second uncapped dimmed limit" a line, as SVG.
function x(second) { return 60 + (second - FROM) * 720 / (TO - FROM) }
function y(watts) { return 270 - watts * 230 / top }
function line(values, colour,    s) {
	printf "<polyline fill=\"none\" stroke=\"%s\" points=\"", colour
	for (s = FROM; s <= TO; s++)
		printf "%.0f,%.0f ", x(s), y(values[s])
	print "\"/>"
}
function label(at_x, at_y, anchor, colour, text) {
	printf "<text x=\"%d\" y=\"%d\" text-anchor=\"%s\" fill=\"%s\">%s</text>\n", at_x, at_y, anchor, colour, text
}
BEGIN { FROM = 600; TO = 1200 }
{ uncapped[$1] = $2; dimmed[$1] = $3; limit = $4; if ($2 > top) top = $2 }
END {
	print "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"800\" height=\"310\" font-family=\"sans-serif\" font-size=\"12\">"
	print "<rect width=\"800\" height=\"310\" fill=\"white\"/>"
	for (watts = 0; watts <= top; watts += 100000) {
		printf "<path d=\"M60 %.0fH780\" stroke=\"#e4e4e4\"/>\n", y(watts)
		label(54, y(watts) + 4, "end", "#444", watts / 1000 " kW")
	}
	for (s = FROM; s <= TO; s += 100)
		label(x(s), 288, "middle", "#444", s - FROM " s")
	line(uncapped, "#b0b0b0")
	line(dimmed, "#0b62a4")
	printf "<path d=\"M60 %.0fH780\" stroke=\"#c0392b\" stroke-dasharray=\"6 4\"/>\n", y(limit)
	label(60, 20, "start", "black", title)
	label(590, 20, "end", "#808080", "without caps")
	label(690, 20, "end", "#0b62a4", "dimmed")
	label(780, 20, "end", "#c0392b", "limit")
	print "</svg>"
}
