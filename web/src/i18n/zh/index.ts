export * from "./asking";
export * from "./context";
export * from "./encodings";
export * from "./frame";
export * from "./management";
export * from "./problems";
export * from "./sources";
export * from "./spending";
