/** The dashboard's built script and styles. This file is two folders deep, and so is its built form. */
export const ASSETS = new URL('../../dist/dashboard/', import.meta.url);
