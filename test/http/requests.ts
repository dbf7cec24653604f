import { request } from 'node:http';
import { text } from 'node:stream/consumers';

let count = 0;

export const event = (type, data, subject = 'default') => ({
  specversion: '1.0',
  id: `e${count++}`,
  source: 'test',
  subject,
  type,
  data,
});

export const joined = (node, subject) => event('node.joined', { node, capacity: { cpu: 1000 } }, subject);

/** Unlike fetch, it sends any header as it is given. With a body it is a POST, by default of JSON. */
export function call(url, path, { body, headers, method = body === undefined ? 'GET' : 'POST' } = {}) {
  const bytes = typeof body === 'object' && !Buffer.isBuffer(body) ? JSON.stringify(body) : body;
  const typed = body === undefined ? headers : { 'content-type': 'application/json', ...headers };
  return new Promise((resolve, reject) => {
    const sent = request(`${url}${path}`, { method, headers: typed, agent: false }, async (response) => {
      const answer = await text(response);
      const isJson = response.headers['content-type']?.includes('json');
      resolve({ status: response.statusCode, headers: response.headers, body: isJson ? JSON.parse(answer) : answer });
    });
    sent.on('error', reject).end(bytes);
  });
}
