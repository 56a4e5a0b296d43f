import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { listen } from './serve';

/**
 * One loopback server for any AWS service. `answer` gets each call with the access key, region and service that it was
 * signed for. It gives the response, as an object or as text, or throws `{ name, message }` or `{ xml }`.
 */
export const serveAws = (answer) =>
  listen(
    createServer(async (request, response) => {
      const { headers, method, url } = request;
      const [key, , region, service] = /Credential=([^,]+)/.exec(headers.authorization)[1].split('/');
      const sent = await text(request);
      const call = { key, region, service };
      if (service === 's3') {
        const path = decodeURIComponent(new URL(url, 'http://host').pathname.slice(1));
        Object.assign(call, { operation: method, path, body: sent });
      } else if (service === 'sts') {
        const body = Object.fromEntries(new URLSearchParams(sent));
        Object.assign(call, { operation: body.Action, body });
      } else {
        Object.assign(call, { operation: headers['x-amz-target'].split('.')[1], body: JSON.parse(sent) });
      }
      try {
        const result = await answer(call);
        response.end(typeof result === 'object' ? JSON.stringify(result) : result);
      } catch ({ name, message, xml }) {
        response.writeHead(400).end(xml ?? JSON.stringify({ __type: name, message }));
      }
    }),
  );
