import js from '@eslint/js';

const markup = ['innerHTML', 'outerHTML', 'insertAdjacentHTML'].map((property) => ({
  property,
  message: "Users' names must stay text: build elements with el().",
}));

export default [
  js.configs.recommended,
  {
    rules: {
      'no-undef': 'off', // the type check knows the browser's names
      'no-restricted-properties': ['error', ...markup],
      'no-eval': 'error',
      'no-shadow': 'error',
      'no-var': 'error',
      'prefer-const': 'error',
      eqeqeq: 'error',
      'max-lines': ['error', 300],
      'max-lines-per-function': ['error', 45],
    },
  },
];
