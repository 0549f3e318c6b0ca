<?php

namespace App\Controller;

use App\Entity\Customer;
use App\Form\RegistrationType;
use App\Repository\ReviewRepository;
use Doctrine\ORM\EntityManagerInterface;
use Symfony\Bundle\FrameworkBundle\Controller\AbstractController;
use Symfony\Component\HttpFoundation\Request;
use Symfony\Component\HttpFoundation\Response;
use Symfony\Component\PasswordHasher\Hasher\UserPasswordHasherInterface;
use Symfony\Component\Routing\Attribute\Route;
use Symfony\Component\Security\Http\Attribute\CurrentUser;
use Symfony\Component\Security\Http\Attribute\IsGranted;
use Symfony\Component\Security\Http\Authentication\AuthenticationUtils;

class AccountController extends AbstractController
{
    #[Route('/register', name: 'account_register')]
    public function register(Request $request, UserPasswordHasherInterface $hasher, EntityManagerInterface $entityManager): Response
    {
        $customer = new Customer();
        $form = $this->createForm(RegistrationType::class, $customer);
        $form->handleRequest($request);

        if ($form->isSubmitted() && $form->isValid()) {
            $customer->setPassword($hasher->hashPassword($customer, $form->get('plainPassword')->getData()));
            $entityManager->persist($customer);
            $entityManager->flush();

            return $this->redirectToRoute('account_login', ['as' => $form->get('email')->getData()]);
        }

        return $this->render('account/register.html.twig', ['registration' => $form]);
    }

    #[Route('/login', name: 'account_login')]
    public function login(AuthenticationUtils $authentication): Response
    {
        return $this->render('account/login.html.twig', ['error' => $authentication->getLastAuthenticationError()]);
    }

    #[Route('/profile', name: 'account_profile')]
    #[IsGranted('ROLE_USER')]
    public function profile(#[CurrentUser] Customer $customer, ReviewRepository $reviews): Response
    {
        return $this->render('account/profile.html.twig', [
            'customer' => $customer,
            'own' => $reviews->findByAuthor($customer),
            'nearby' => $reviews->findFromCity($customer->getAddress()->city),
        ]);
    }
}
