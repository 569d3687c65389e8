export * from "./asking";
export * from "./frame";
export * from "./management";
export * from "./problems";
export * from "./sources";
