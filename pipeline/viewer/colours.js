/** The red, green, blue and alpha of 0xRRGGBBAA, each from 0 to 1. */
export const channels = (colour) => [24, 16, 8, 0].map((shift) => ((colour >>> shift) & 255) / 255);

/** 0xRRGGBBAA, as a number or a bigint, for a canvas. */
export const css = (colour) => `#${colour.toString(16).padStart(8, "0")}`;
