/** The timeline's script takes its colours from the variables here, which are named after the kinds of mark. */
export const STYLE = `
:root {
  color-scheme: light dark;
  --page: #f6f7f9; --card: #fff; --text: #1c2330; --faint: #5d6778; --rule: #e2e5ea;
  --kernel: #2456a3; --compare: #b79be0; --wait: #d9d2a8; --chunk: #3b76d1; --transfer: #e8a33d; --commit: #2f9e6e; --snapshot: #9467c9; --compile: #d467a8;
  --parsing: #39a9b8; --serial: #7d8798; --cancelled: #c3c9d4; --failed: #e8908a; --failure: #cf2f25;
  --re-execution: #1c2330; --connection: #7d8798;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #12151b; --card: #1b2029; --text: #e4e8ef; --faint: #99a3b4; --rule: #2d3440;
    --chunk: #5b93e8; --cancelled: #48505e; --failure: #ff5d52; --re-execution: #e4e8ef;
  }
}
* { box-sizing: border-box; }
body { margin: 0 auto; padding: 20px; max-width: 1200px; background: var(--page); color: var(--text); font: 14px/1.5 system-ui, sans-serif; }
h1 { margin: 0; font-size: 20px; }
h2 { margin: 0 0 8px; font-size: 15px; }
h1, h2, li, td { overflow-wrap: anywhere; }
p { margin: 0 0 12px; color: var(--faint); }
section { min-width: 0; margin-bottom: 14px; padding: 14px 18px; background: var(--card); border: 1px solid var(--rule); border-radius: 8px; }
.columns { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(420px, 100%), 1fr)); gap: 0 14px; align-items: start; }
section .columns { gap: 14px 32px; }
.columns > div { min-width: 0; }
ol { margin: 0; padding-left: 20px; }
li p { margin-bottom: 6px; }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums; }
th { color: var(--faint); font-weight: normal; border-bottom: 1px solid var(--rule); }
td, th { padding: 2px 0 2px 12px; text-align: right; white-space: nowrap; }
td:first-child, th:first-child { padding-left: 0; text-align: left; white-space: normal; }
table + table { margin-top: 14px; }
td.bar { width: 35%; }
td.bar div { height: 9px; min-width: 1px; border-radius: 2px; background: var(--chunk); }
pre { max-height: 420px; margin: 0 0 10px; padding: 10px; overflow: auto; background: var(--page); border-radius: 6px; font: 12px/1.5 ui-monospace, monospace; tab-size: 4; }
pre span { display: inline-block; min-width: 4ch; margin-right: 2ch; color: var(--faint); text-align: right; user-select: none; }
pre mark { display: block; margin: 1px 0 3px 6ch; padding: 1px 8px; border-left: 3px solid var(--chunk); background: var(--card); color: var(--text); font-family: system-ui, sans-serif; white-space: normal; }
#gain { margin: 6px 0 0; color: var(--text); font-size: 17px; font-weight: 600; }
canvas { display: block; width: 100%; cursor: grab; touch-action: pan-y; }
#legend { display: flex; flex-wrap: wrap; gap: 2px 16px; margin: 8px 0 0; font-size: 12px; }
#legend i { display: inline-block; width: 10px; height: 10px; margin-right: 5px; border-radius: 2px; }
#tip { position: fixed; max-width: 420px; padding: 6px 10px; background: var(--text); color: var(--card); border-radius: 6px; font-size: 12px; white-space: pre-wrap; pointer-events: none; }
`;
