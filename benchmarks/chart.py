"""The README's chart: the input tokens that each kind of task takes with ocbb, as a share of those without it."""

from tests.support.tools import ROOT

_LEFT, _TOP, _FULL_WIDTH, _ROW, _BAR = 200, 44, 420, 24, 17


def save(shares):
    """Draw a bar for each label's share, and return the path of the SVG file."""
    title = "Input tokens in OpenCode with ocbb; the grey bar is the same work without it"
    shapes = [f'<text x="10" y="24" font-weight="bold">{title}</text>']
    for row, (label, share) in enumerate(shares.items()):
        y, width = _TOP + row * _ROW, round(share * _FULL_WIDTH)
        shapes += [
            f'<text x="10" y="{y + 13}">{label}</text>',
            f'<rect x="{_LEFT}" y="{y}" width="{_FULL_WIDTH}" height="{_BAR}" fill="#ddd"/>',
            f'<rect x="{_LEFT}" y="{y}" width="{width}" height="{_BAR}" fill="#0072b2"/>',
            f'<text x="{_LEFT + width + 6}" y="{y + 13}">{share:.0%}</text>',
        ]
    size = f'width="680" height="{_TOP + len(shares) * _ROW + 4}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    path = ROOT / ".cache/tokens.svg"
    path.parent.mkdir(exist_ok=True)
    path.write_text("\n".join([head, '<rect width="100%" height="100%" fill="white"/>', *shapes, "</svg>\n"]))
    return path
