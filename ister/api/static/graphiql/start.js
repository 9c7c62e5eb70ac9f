// The token lets the session cookie sign requests; the Headers tab can give a bearer token instead.
const root = document.getElementById("graphiql");
const fetcher = GraphiQL.createFetcher({
  url: location.pathname,
  headers: { "X-CSRFToken": root.dataset.csrfToken },
  enableIncrementalDelivery: false,
});
const defaultQuery = "{\n  libraries {\n    name\n    type\n  }\n}\n";
ReactDOM.createRoot(root).render(React.createElement(GraphiQL, { fetcher, defaultQuery }));
