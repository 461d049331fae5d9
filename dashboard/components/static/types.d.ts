// What Streamlit and dashboard/components/*.py pass to the browser code.
declare const Plotly: any;
type PlotlyElement = HTMLElement & Record<string, any>;
type Component = { data: any; parentElement: HTMLElement; setStateValue(name: string, value: unknown): void };
type EventSender = { component: Component };
type ChartsOwner = EventSender & { grid: HTMLElement; resizeObserver: ResizeObserver; requestDraw(): void };
type Palette = Record<string, string[]>;
type Theme = { name: string; resolveColors(json: string): string };
type Receipt = { sequence: number; reset_count: number };
type SliderData = Receipt & { stops: number[]; can_play: boolean }
  & Record<"value" | "position" | "minimum" | "maximum" | "step", number>
  & Record<"label" | "note" | "box_label" | "play_label" | "stop_label", string>;
type Handle = { id: number; x: number; y: number; drag?: string; click?: string; on_line?: boolean };
type LegendEntry = { label: string; trace: object };
type Chart = Record<"title" | "alt" | "note" | "touch_hint" | "size" | "click", string> & {
  figure: { data: [string, string][]; layout: [string, string] };
  handles: Handle[];
  legend: LegendEntry[];
};
type ChartsData = Receipt & {
  charts: Chart[];
  legend: LegendEntry[];
  palette: Palette;
  plotly_url: string;
  query: string;
  is_partial: boolean;
};
type ImageRequest = Record<"id" | "svg" | "file_name" | "charts_key", string> & { palette: Palette };
