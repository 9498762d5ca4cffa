// The web's classes that Node has as globals, and whose objects a worker may make and use. Node loads most of them
// only when they are first used, and some take long to load.

export interface WebModule {
  /** The part of Node that defines them. */
  readonly module: string;
  readonly names: readonly string[];
}

function webModule(module: string, names: string): WebModule {
  return { module: `NativeModule internal/${module}`, names: names.split(/\s+/).filter((name) => name in globalThis) };
}

export const WEB_MODULES: readonly WebModule[] = [
  webModule('event_target', 'Event EventTarget CustomEvent DOMException'),
  webModule('abort_controller', 'AbortController AbortSignal'),
  webModule('blob', 'Blob'),
  webModule('file', 'File'),
  webModule(
    'webstreams/readablestream',
    `ReadableStream ReadableStreamDefaultReader ReadableStreamBYOBReader ReadableStreamBYOBRequest
    ReadableByteStreamController ReadableStreamDefaultController`,
  ),
  webModule('webstreams/writablestream', 'WritableStream WritableStreamDefaultController WritableStreamDefaultWriter'),
  webModule('webstreams/transformstream', 'TransformStream TransformStreamDefaultController'),
  webModule('webstreams/queuingstrategies', 'ByteLengthQueuingStrategy CountQueuingStrategy'),
  webModule('webstreams/encoding', 'TextEncoderStream TextDecoderStream'),
  webModule('webstreams/compression', 'CompressionStream DecompressionStream'),
  webModule('deps/undici/undici', 'FormData Headers Request Response'),
  webModule('crypto/webcrypto', 'Crypto CryptoKey SubtleCrypto crypto'),
];

export const WEB_GLOBALS: ReadonlySet<string> = new Set(WEB_MODULES.flatMap(({ names }) => names));
