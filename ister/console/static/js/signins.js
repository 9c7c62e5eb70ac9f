// Keeps an older tab working after a sign-in in another, which ends every CSRF token before it.

const { dataset } = document.body;
const accountUrl = () => document.querySelector(".who a").href;
const tokensOf = (page) => page.querySelectorAll("[name=csrfmiddlewaretoken]");
const tabs = new BroadcastChannel(accountUrl());

tabs.onmessage = async ({ data: signedInAt }) => {
  if (signedInAt === dataset.signedInAt) return;
  const html = await fetch(accountUrl()).then((reply) => reply.text()).catch(() => "");
  const page = new DOMParser().parseFromString(html, "text/html");
  // What one user began must not go into another's account.
  if (page.body.dataset.user !== dataset.user) return;
  dataset.signedInAt = signedInAt;
  for (const field of tokensOf(document)) field.value = tokensOf(page)[0].value;
};
tabs.postMessage(dataset.signedInAt);
