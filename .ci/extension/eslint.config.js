import js from '@eslint/js';

const globals = ['console', 'global', 'logError', 'TextDecoder', 'TextEncoder'];

export default [
    js.configs.recommended,
    {languageOptions: {globals: Object.fromEntries(globals.map(name => [name, 'readonly']))}},
];
