// For the type checker: what page_scripts.py hands to the scripts, and what Chromium has beyond the standard's types.

declare const BINDING: string;
declare const ENTRY: string;
declare const TYPED: string;
declare const SEARCH_BOX: string;
declare const VOLATILE: string;
declare const PRESENT: number;
declare const THIRD_PARTIES: { any: string; widget: string };

interface ErrorConstructor {
  stackTraceLimit: number;
}

interface Performance {
  memory?: { usedJSHeapSize: number };
}

interface ErrorConstructor {
  prepareStackTrace?: Function;
}

interface WheelEventInit {
  wheelDeltaY?: number;
}

interface Window {
  jQuery?: any;
}
