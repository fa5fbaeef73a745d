// The crawl made YouTube's player ask for one whole file, by turning MediaSource off. The record says so, but pywb
// does not pass that on to its service worker.

if (/(^|\.)youtube(-nocookie)?\.com$/.test(window.wbinfo?.wombat_host) && window.MediaSource)
  MediaSource.isTypeSupported = () => false;
