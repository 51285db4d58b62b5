export * from './advance';
export * from './heads';
export * from './locked';
export * from './validation-owner';
export * from './verdicts';
export * from './views';
export { asValidation, listValidations, type ValidationRow } from './validations';
