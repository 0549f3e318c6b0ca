import { Controller } from '@hotwired/stimulus';

export default class Saving extends Controller {
    save() {}
}
