<?php

namespace App\Controller;

use App\Model\Enquiry;
use Symfony\Bundle\FrameworkBundle\Controller\AbstractController;
use Symfony\Component\DependencyInjection\Attribute\Autowire;
use Symfony\Component\Form\Extension\Core\Type\TextareaType;
use Symfony\Component\HttpFoundation\Request;
use Symfony\Component\HttpFoundation\Response;
use Symfony\Component\Routing\Attribute\Route;
use Symfony\Contracts\Translation\TranslatorInterface;

class ContactController extends AbstractController
{
    public function __construct(
        private readonly TranslatorInterface $translator,
        #[Autowire(env: 'SHOP_INBOX')]
        private readonly string $inbox,
    ) {
    }

    #[Route('/contact', name: 'contact')]
    public function __invoke(Request $request): Response
    {
        $enquiry = new Enquiry();
        $form = $this->createFormBuilder($enquiry)
            ->add('name', null, ['label' => 'account.name'])
            ->add('body', TextareaType::class, ['label' => 'contact.message'])
            ->getForm();
        $form->handleRequest($request);

        if ($form->isSubmitted() && $form->isValid()) {
            return $this->render('contact/sent.html.twig', [
                'enquiry' => $enquiry,
                'receipt' => $this->translator->trans('contact.receipt', ['%inbox%' => $this->inbox]),
            ]);
        }

        return $this->render('contact/form.html.twig', ['form' => $form]);
    }
}
