// Reads the arrays that encode.go packs.

/** @import {Packed} from "view/types.js" */

/** @param {Packed | null} packed Null is an empty array. */
export async function unpackBytes(packed) {
  if (!packed) return new Uint8Array();
  const text = atob(packed);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = text.charCodeAt(i);
  return new Uint8Array(await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).arrayBuffer());
}

/** @param {Packed | null} packed */
export const unpackFloats = async (packed) => new Float32Array((await unpackBytes(packed)).buffer);

/** @param {Packed} packed Of differences, each a zigzag varint. They may pass 32 bits, so there are no shifts. */
export async function unpackInts(packed) {
  const bytes = await unpackBytes(packed);
  const values = new Float64Array(bytes.length);
  let count = 0;
  for (let i = 0, value = 0, zigzag = 0, weight = 1; i < bytes.length; i++) {
    zigzag += (bytes[i] & 127) * weight;
    weight *= 128;
    if (bytes[i] < 128) {
      value += zigzag % 2 ? -(zigzag + 1) / 2 : zigzag / 2;
      values[count++] = value;
      zigzag = 0;
      weight = 1;
    }
  }
  return values.subarray(0, count);
}

/** @param {Packed} packed Of positions or counts. */
export const unpackIndexes = async (packed) => new Int32Array(await unpackInts(packed));

/** @param {Packed} packed Of microseconds. */
export const unpackSeconds = async (packed) => (await unpackInts(packed)).map((time) => time / 1e6);
