/** The last moment of a memory. One that ends at midnight lasts through the day before. */
export const lastMoment = (valid_until: string) => new Date(Date.parse(valid_until) - 1).toISOString();
