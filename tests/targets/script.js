// script.js FILE: the file's first word says what is done with the rest. The comments mark the lines
// that tests expect to be blamed.
/* eslint-env node */
// @ts-nocheck
const fs = require('fs');

function trim(text) {
    return text.replace(/ +$/, ''); // line of trim
}

function lines(text) {
    const seen = [];
    text.split(/\s+/).forEach((word) => seen.includes(word) || seen.push(word)); // line of lines
}

function reserve(text) {
    return new ArrayBuffer(Number(text)); // line of reserve
}

function convert(text) {
    while (text) BigInt(text).toString(); // line of convert
}

function shout(text) {
    while (text) fs.writeSync(1, 'a'.repeat(100000)); // line of shout
}

function nest(text) {
    return text[0] === '[' ? nest(text.slice(1)) + 1 : 0;
}

const [kind, rest] = fs.readFileSync(process.argv[2], 'latin1').split(':');
({trim, lines, reserve, convert, shout, nest}[kind] || String)(rest || '');
