"""The theme of the Material components. Templates are styled by assets/page/page.css."""

from typing import Any


def _create_theme(primary: str, background: str) -> dict[str, Any]:
    return {
        "palette": {"primary": {"main": primary}, "background": {"default": background, "paper": background}},
        "typography": {"fontSize": 12.25, "htmlFontSize": 16},
        "shape": {"borderRadius": 6},
        "components": {
            "MuiFormHelperText": {
                "styleOverrides": {
                    "root": {"margin": "3px 2px 0", "fontSize": 11, "lineHeight": 1.25, "letterSpacing": 0}
                }
            }
        },
    }


THEME = {"light": _create_theme("#1767a9", "#ffffff"), "dark": _create_theme("#7dbbf0", "#15191f")}

PAGE_STYLE = {
    "&.mui-dark": {"colorScheme": "dark"},
    "& .MuiToolbar-root": {"minHeight": "46px"},
    # Lets the example buttons shrink and scroll, instead of pushing the other buttons out of a narrow header.
    "& .MuiToolbar-root > .MuiBox-root:not(:has(.title))": {"minWidth": 0},
    "@media (max-width: 760px)": {"& .header .title": {"display": "none"}},
    "& .header": {"background": "#14395b", "color": "#fff", "boxShadow": "none"},
    "& .title": {"fontSize": "20px", "fontWeight": 700, "letterSpacing": "0.2px"},
    "& .sidebar": {"background": "light-dark(#f6f8fa, #1b2027)"},
}

TABS_STYLE = {
    "& .MuiTabs-root": {"minHeight": "34px", "borderBottom": 1, "borderColor": "divider"},
    "& .MuiTab-root": {"minHeight": "34px", "padding": "4px 14px", "textTransform": "none", "fontSize": "14px"},
    # With `display: none`, MUI would take a first or last tab to be scrolled out of view and show scroll buttons.
    "& .MuiTab-root.Mui-disabled": {"visibility": "hidden", "minWidth": 0, "width": 0, "padding": 0},
}
