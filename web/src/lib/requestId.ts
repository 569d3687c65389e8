/** Lets the server tell a request that is sent again from a new one. */
export const newRequestId = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
