export const telemetrySettings = {};
