export const EXIT = { didNotLand: 1, wrongCall: 2, fault: 3 } as const;
